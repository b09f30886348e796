% Runs the tests of gpuArray, on the device that AMBIDEX_DEVICE names.
%
%   octave-cli matlab/tests/run_tests.m BUILD [NAME...]
%
% BUILD is the build folder. Each NAME is that of a .tst file here; by default all run.
here = fileparts(make_absolute_filename(mfilename('fullpath')));
given = argv();
addpath(here, make_absolute_filename(fullfile(given{1}, 'matlab')));
files = glob(fullfile(here, '*.tst'));
if numel(given) > 1
  files = strcat(here, filesep(), given(2:end), '.tst');
end
failures = 0;
for file = files(:)'
  start = tic();
  [passed, total] = test(file{1}, 'quiet', stdout());
  printf('%d of %d passed in %.1f s\n', passed, total, toc(start));
  failures += total - passed + (total == 0);
end
exit(failures > 0);
