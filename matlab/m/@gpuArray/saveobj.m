function array = saveobj(array)
  % Octave writes an object's own fields whatever this returns. An error here would lose the other variables too.
  warning('gpuArray:notSaved', 'save: the values of a gpuArray are not saved. Call gather first');
end
