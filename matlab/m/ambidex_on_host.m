function varargout = ambidex_on_host(reason, name, varargin)
  % Runs an operation that the gateway cannot, with Octave's own function. It is internal, and may change in any
  % release.
  [varargin{:}] = gather(varargin{:});
  switch name
    case 'subsref'
      f = @(x, varargin) x(varargin{:});
    case 'subsasgn'
      f = @(x, values, varargin) subsasgn(x, substruct('()', varargin), values);
    case 'delete'
      f = @without;
    otherwise
      f = name;
      if ~exist(name, 'builtin') && ~exist(name, 'file') || strncmp(name, 'gpu', 3)
        error('gpuArray:unsupported', '%s', reason);
      end
  end
  try
    [varargout{1:nargout}] = feval(f, varargin{:});
  catch failure
    error('gpuArray:unsupported', '%s. On the host: %s', reason, failure.message);
  end
  ambidex_warn_gathered(name, reason);
end

function x = without(x, varargin)
  x(varargin{:}) = [];
end
