function gpurng(seed)
  % gpurng(SEED) restarts the random numbers of gpuArrays. The first seed, and that of 'default', is 0.
  ambidex_mex('gpurng', gather(seed));
end
