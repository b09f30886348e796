function range = colon(varargin)
  % The range is a host array, since a for loop cannot run over a gpuArray.
  [varargin{:}] = gather(varargin{:});
  range = colon(varargin{:});
end
