function varargout = disp(array)
  % An array of more than a million elements shows only a corner, so that the rest is never computed.
  if numel(array) <= 1e6 || issparse(array)
    [varargout{1:nargout}] = disp(gather(array));
    return;
  end
  shown = ones(1, ndims(array));
  shown(find(size(array) > 1, 2)) = 6;
  ranges = arrayfun(@(count) 1:count, min(size(array), shown), 'UniformOutput', false);
  corner = ambidex_mex('subsref', array, ranges{:});
  extents = strjoin(arrayfun(@num2str, size(array), 'UniformOutput', false), 'x');
  text = [sprintf('  %s gpuArray of %s, which begins:\n\n', extents, underlyingType(array)), ...
          disp(squeeze(gather(corner)))];
  if nargout > 0
    varargout = {text};
  else
    fprintf('%s', text);
  end
end
