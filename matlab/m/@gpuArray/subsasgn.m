function array = subsasgn(array, index, values)
  if numel(index) > 1 || ~strcmp(index.type, '()')
    error('gpuArray:index', 'A gpuArray is assigned to with one pair of parentheses');
  end
  if isa(values, 'double') && ndims(values) == 2 && ~any(size(values))
    array = ambidex_mex('delete', array, index.subs{:});
  else
    array = ambidex_mex('subsasgn', array, values, index.subs{:});
  end
end
