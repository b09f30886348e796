function varargout = subsref(array, index)
  % Octave reads gpuArray.zeros(n) as a field of gpuArray(), so that form arrives here too.
  makers = {'zeros', 'ones', 'eye', 'rand', 'randn', 'Inf', 'NaN', 'true', 'false'};
  if strcmp(index(1).type, '()')
    varargout = call('subsref', 1, [{array}, index(1).subs]);
  elseif strcmp(index(1).type, '.') && any(strcmp(index(1).subs, makers))
    maker = index(1).subs;
    inputs = {};
    if numel(index) > 1 && strcmp(index(2).type, '()')
      index(1) = [];
      inputs = index(1).subs;
    end
    varargout = call(maker, 1, inputs);
  else
    error('gpuArray:index', 'A gpuArray is indexed with parentheses. gpuArray.NAME makes one with: %s', ...
          strjoin(makers, ', '));
  end
  if numel(index) > 1
    varargout = {subsref(varargout{1}, index(2:end))};
  end
end
