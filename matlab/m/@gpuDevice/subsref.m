function value = subsref(~, index)
  properties_now = ambidex_mex('properties');
  if ~strcmp(index(1).type, '.') || ~isfield(properties_now, index(1).subs)
    error('gpuArray:index', 'The properties of a gpuDevice are: %s', strjoin(fieldnames(properties_now)', ', '));
  end
  value = subsref(properties_now, index);
end
