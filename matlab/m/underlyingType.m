function name = underlyingType(x)
  % underlyingType(X) is the class of the elements of X, whether or not it is a gpuArray.
  name = class(x);
end
