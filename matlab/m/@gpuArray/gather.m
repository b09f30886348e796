function varargout = gather(varargin)
  % [X1, ...] = gather(G1, ...) copies gpuArrays to the host, and passes other values through.
  varargout = varargin;
  for k = 1:nargin
    if isa(varargin{k}, 'gpuArray')
      varargout{k} = ambidex_mex('gather', varargin{k});
    end
  end
end
