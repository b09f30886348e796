function varargout = arrayfun(f, varargin)
  % [Y1, ...] = arrayfun(F, X1, ...) applies F to each element. F is called on stand-ins for the elements,
  % once for each path through its branches, which gives one fused pass. If it needs their values, or draws random
  % numbers, it is then called for each element on the host.
  if ischar(f)
    f = str2func(f);
  end
  if ~isa(f, 'function_handle') || any(cellfun('isclass', varargin, 'char'))
    error('gpuArray:arrayfun', 'arrayfun: expected a function and arrays. For options, call gather first');
  end
  count = max(nargout, 1);
  [varargout, elements, reason] = traced(f, count, varargin);
  if isempty(reason)
    return;
  end
  [elements{:}] = gather(elements{:});
  [varargout{1:count}] = arrayfun(@(varargin) one_element(f, count, varargin), elements{:});
  varargout = cellfun(@gpuArray, varargout, 'UniformOutput', false);
  ambidex_warn_gathered('arrayfun', ['arrayfun: the function cannot be one kernel (', reason, ')']);
end

function [results, elements, reason] = traced(f, count, inputs)
  % ELEMENTS are the inputs at their common size. REASON is empty unless the trace failed.
  before = random_states();
  [elements{1:numel(inputs)}] = ambidex_mex('arrayfun', inputs{:});
  cleanup = onCleanup(@() ambidex_mex('arrayfun cleanup'));
  reason = '';
  try
    more_paths = true;
    while more_paths
      [results{1:count}] = f(elements{:});
      more_paths = ambidex_mex('arrayfun path', results{:});
    end
    [results{:}] = ambidex_mex('arrayfun results');
    if ~isequal(before, random_states())
      reason = 'it draws random numbers';
    end
  catch failure
    results = {};
    reason = failure.message;
  end
end

function varargout = one_element(f, count, inputs)
  [varargout{1:count}] = f(inputs{:});
  [varargout{:}] = gather(varargout{:});
  if any(cellfun('numel', varargout) ~= 1)
    error('gpuArray:arrayfun', 'arrayfun: the function must give one number for each element');
  end
end

function states = random_states()
  states = [rand('state'), randn('state'), rande('state'), randg('state'), randp('state')];
end
