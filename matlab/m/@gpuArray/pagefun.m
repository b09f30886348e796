function result = pagefun(f, varargin)
  % pagefun(F, A, ...) applies F to each page A(:, :, k, ...). F is @mtimes, @mldivide, @mrdivide, @inv,
  % @transpose, @ctranspose or an element-wise function.
  if ~isa(f, 'function_handle')
    error('gpuArray:badArgument', 'pagefun: the first argument must be a function handle, such as @mtimes');
  end
  result = ambidex_mex('pagefun', func2str(f), varargin{:});
end
