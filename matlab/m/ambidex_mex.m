% The gateway through which gpuArray calls Ambidex. It is internal, and may change in any release.
%
% See also: gpuArray.
