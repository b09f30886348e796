function seconds = gputimeit(f, count)
  % gputimeit(F) is the median time of F(), in seconds, including the work that F leaves pending.
  % gputimeit(F, N) asks F for N outputs.
  if nargin < 1 || ~isa(f, 'function_handle')
    error('gpuArray:badArgument', 'gputimeit: the first argument must be a function handle');
  end
  if nargin < 2
    count = 0;  % A function that has an output then still gives its first.
  end
  time_once(f, count);  % Kernels are compiled, and arrays moved, at first use.
  times = [];
  while numel(times) < 3 || (sum(times) < 0.2 && numel(times) < 100)
    times(end + 1) = time_once(f, count);
  end
  seconds = median(times);
end

function seconds = time_once(f, count)
  ambidex_mex('wait');
  start = tic();
  [outputs{1:count}] = f();  % Work is done only for arrays that still exist.
  ambidex_mex('wait');
  seconds = toc(start);
end
