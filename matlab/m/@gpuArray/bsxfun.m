function result = bsxfun(f, a, b)
  % bsxfun(F, A, B) is F(A, B) for the element-wise functions, which broadcast. Any other F runs on the host.
  broadcasting = {'plus', 'minus', 'times', 'rdivide', 'ldivide', 'power', 'max', 'min', 'mod', 'rem', 'atan2', ...
                  'hypot', 'eq', 'ne', 'lt', 'le', 'gt', 'ge', 'and', 'or', 'xor'};
  if ischar(f)
    f = str2func(f);
  end
  if any(strcmp(func2str(f), broadcasting))
    result = f(a, b);
  else
    result = ambidex_on_host('bsxfun: this function is not known to broadcast', 'bsxfun', ...
                             @(x, y) gather(f(x, y)), a, b);
  end
end
