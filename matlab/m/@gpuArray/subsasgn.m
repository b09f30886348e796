function array = subsasgn(array, index, values)
  if numel(index) > 1 || ~strcmp(index.type, '()')
    error('gpuArray:index', 'A gpuArray is assigned to with one pair of parentheses');
  end
  if isa(values, 'double') && ndims(values) == 2 && ~any(size(values))
    results = call('delete', 1, [{array}, index.subs]);
  else
    results = call('subsasgn', 1, [{array, values}, index.subs]);
  end
  array = results{1};
end
