function array = gpuArray(x)
  % G = gpuArray(X) copies the numeric or logical array X into an array whose work runs on the GPU or the
  % CPU, whichever should finish first. gather(G) brings the values back.
  %
  % gpuArray.zeros, ones, eye, rand, randn, randi, Inf, NaN, true and false make one with no copy.
  % methods('gpuArray') lists the functions that take one.
  %
  % See also: gather, gpuDevice, gputimeit.
  if nargin == 0
    x = [];
  end
  if isa(x, 'gpuArray')
    array = x;
    return
  end
  array = ambidex_mex('gpuArray', x);
end
