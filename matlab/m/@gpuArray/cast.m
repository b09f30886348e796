function result = cast(x, type, model)
  % cast(X, CLASS) converts X. cast(X, 'like', Y) gives it the class of Y, and makes it a gpuArray if Y is one.
  if nargin == 3 && strcmp(type, 'like')
    result = cast(x, underlyingType(model));
    if isgpuarray(model)
      result = gpuArray(result);
    else
      result = gather(result);
    end
  elseif nargin == 2 && ischar(type) && ~isempty(regexp(type, '^(double|single|logical|u?int(8|16|32|64))$', 'once'))
    result = gpuArray(feval(type, x));
  else
    error('gpuArray:class', 'cast: expected the name of a numeric or logical class, or ''like'' and an array');
  end
end
