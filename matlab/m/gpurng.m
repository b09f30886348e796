function gpurng(seed, generator)
  % gpurng(SEED) restarts the random numbers of gpuArrays. The first seed, and that of 'default', is 0.
  % 'shuffle' takes a seed from the clock. A second argument may name a generator, but there is only one.
  if nargin < 1 || (nargin == 2 && ~ischar(generator))
    error('gpuArray:badArgument', 'gpurng: expected a seed, and perhaps the name of a generator');
  end
  if strcmp(seed, 'shuffle')
    seed = floor(1e6 * time());
  end
  ambidex_mex('gpurng', gather(seed));
end
