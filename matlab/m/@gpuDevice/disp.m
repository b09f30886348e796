function disp(~)
  properties_now = ambidex_mex('properties');
  for name = fieldnames(properties_now)'
    fprintf('%21s: %s\n', name{1}, num2str(properties_now.(name{1})));
  end
end
