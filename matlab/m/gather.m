function varargout = gather(varargin)
  % [X1, ...] = gather(G1, ...) copies gpuArrays to the host, and passes other values through.
  varargout = varargin;
end
