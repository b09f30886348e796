function varargout = subsref(array, index)
  if strcmp(index(1).type, '()')
    varargout = {ambidex_mex('subsref', array, index(1).subs{:})};
  else
    [varargout{1}, index] = made(index);
  end
  if numel(index) > 1
    varargout = {subsref(varargout{1}, index(2:end))};
  end
end

function [array, index] = made(index)
  % Octave reads gpuArray.zeros(n) as a field of gpuArray(), so that form arrives here too.
  in_place = {'zeros', 'ones', 'eye', 'rand', 'randn', 'randi', 'Inf', 'inf', 'NaN', 'nan', 'true', 'false'};
  copied = {'linspace', 'logspace', 'colon', 'speye'};
  maker = index(1).subs;
  if ~strcmp(index(1).type, '.') || ~any(strcmp(maker, [in_place, copied]))
    error('gpuArray:index', 'A gpuArray is indexed with parentheses. gpuArray.NAME makes one with: %s', ...
          strjoin([in_place, copied], ', '));
  end
  inputs = {};
  if numel(index) > 1 && strcmp(index(2).type, '()')
    index(1) = [];
    inputs = index(1).subs;
  end
  if any(strcmp(maker, in_place))
    array = ambidex_mex(maker, inputs{:});
  else
    array = gpuArray(feval(maker, inputs{:}));
  end
end
