function answer = isgpuarray(x)
  % isgpuarray(X) says whether X is a gpuArray.
  answer = isa(x, 'gpuArray');
end
