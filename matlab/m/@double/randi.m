function result = randi(varargin)
  % Octave's own function, which here also takes 'gpuArray' as its last argument.
  if strcmp(varargin{end}, 'gpuArray')
    result = ambidex_mex('randi', varargin{:});
  else
    result = builtin('randi', varargin{:});
  end
end
