function agree_on(functions, arrays, varargin)
  % Calls agree for each of the functions on each of the arrays.
  for f = functions
    for x = arrays
      agree(f{1}, x, varargin{:});
    end
  end
end
