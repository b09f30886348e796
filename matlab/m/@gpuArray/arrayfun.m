function varargout = arrayfun(f, varargin)
  % [Y1, ...] = arrayfun(F, X1, ...) applies F to each element, in one fused pass. F is called once, on
  % stand-ins for the elements, so it cannot branch on them.
  if ischar(f)
    f = str2func(f);
  end
  if ~isa(f, 'function_handle') || any(cellfun('isclass', varargin, 'char'))
    error('gpuArray:arrayfun', 'arrayfun: expected a function and arrays. For options, call gather first');
  end
  before = random_states();
  cleanup = onCleanup(@() ambidex_mex('arrayfun cleanup'));
  elements = call('arrayfun', numel(varargin), varargin);
  [results{1:max(nargout, 1)}] = f(elements{:});
  varargout = call('arrayfun results', numel(results), [elements(1), results]);
  if ~isequal(before, random_states())
    error('gpuArray:arrayfun', ...
          'arrayfun: every element would get the same random number. Pass gpuArray.rand(size(X)) as an argument');
  end
end

function states = random_states()
  if exist('OCTAVE_VERSION', 'builtin')
    states = [rand('state'), randn('state'), rande('state'), randg('state'), randp('state')];
  else
    states = rng();
  end
end
