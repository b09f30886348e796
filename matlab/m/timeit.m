function seconds = timeit(varargin)
  % timeit(F) is the median time of F(), in seconds. It is the same as gputimeit.
  seconds = gputimeit(varargin{:});
end
