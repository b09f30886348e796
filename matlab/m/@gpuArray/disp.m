function varargout = disp(array)
  [varargout{1:nargout}] = disp(gather(array));
end
