function ambidex_warn_gathered(name, reason)
  % Says, once for each function, that it ran on the host. It is internal, and may change in any release.
  persistent warned = struct();
  if ~isfield(warned, name)
    warning('gpuArray:gathered', '%s, so it is computed on the host', reason);
    warned.(name) = true;
  end
end
