function rng(varargin)
  % parallel.gpu.rng(SEED, ...) is another name for gpurng.
  gpurng(varargin{:});
end
