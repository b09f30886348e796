%!shared full_ones, every
%! full_ones = samples('shapes', 'special', 'single');
%! every = [full_ones, samples('empty')(2:end), samples('logical')];

%!test agree_on({@sum, @prod, @cumsum, @cumprod, @(x) sum(x, 1), @(x) sum(x, 2), @(x) sum(x, 3), @(x) prod(x, 2), ...
%!               @(x) cumsum(x, 2), @(x) cumsum(x, 5), @(x) sum(x, 9)}, [every, samples('complex')], 64);
%!test agree_on({@sum, @prod, @cumsum, @all, @any, @max, @sort, @find, @nnz}, {[]});
%!test  # Here Octave differs from MATLAB.
%! x = gpuArray(uint8([200, 1; 100, 2; 0, 3]));
%! assert(gather([sum(x); prod(x); cumsum(x)]), uint8([255, 6; 0, 6; 200, 1; 255, 3; 255, 6]));
%! assert(gather([sum(x, 'double'); mean(x)]), [300, 6; 100, 2]);
%! assert(size(sum(gpuArray([]), 1)), [1, 0]);
%! assert(gather(all(gpuArray([NaN, 1; NaN, 0]), 2)), [true; false]);
%!assert(gather(sum(gpuArray([intmax('int64'), 1]))), intmax('int64'))
%!assert(gather(sum(gpuArray([int64(2)^60, 1]))), int64(2)^60 + 1)
%!test agree_on({@all, @(x) all(x, 2), @nnz, @any, @(x) any(x, 2), @(x) any(real(x) > 2, 3)}, ...
%!              [samples('empty')(2:end), samples('shapes', 'logical', 'integer', 'complex')]);
%!assert(gather(any(gpuArray([NaN, 0]))), false)
%!test agree_on({@mean, @(x) mean(x, 2), @var, @std, @(x) std(x, 1), @(x) var(x, 0, 2), @(x) std(x, [], 3)}, ...
%!              [samples('shapes', 'single', 'complex'), {[1, NaN; 2, 3]}], 64);
%!test agree_on({@median, @(x) median(x, 2)}, samples('shapes', 'single'), 4);
%!test agree_on({@diff, @(x) diff(x, 1, 2), @(x) diff(x, 2)}, samples('special', 'single', 'integer', 'logical'));
%!test agree_on({@(x) dot(x, 2 * x)}, samples('shapes', 'single', 'complex'), 64);
%!test
%! x = gpuArray(cat(3, [1, NaN; 3, 4], [5, 6; 7, 8]));
%! assert(gather(sum(x, 'all', 'omitnan')), 34);
%! assert(gather(sum(x, [1, 3])), [16, NaN]);
%! assert(gather(mean(x, [1, 3], 'omitnan')), [4, 6]);
%! assert(gather(max(x, [], 'all')), 8);
%! assert(gather(var(x(:, :, 1), 0, 1, 'omitnan')), [2, 0]);
%! assert(gather(cumsum(gpuArray(1:3), 'reverse')), [6, 5, 3]);
%! assert(gather(std(gpuArray(single([-3e-25, 3e-25])), 1)), single(3e-25));
%! assert(gather(std(gpuArray([-1e200, NaN, 0, 1e200]), 0, 'omitnan')), 1e200, -4 * eps);
%! assert(gather([prod(gpuArray(0:399)), var(gpuArray(repmat(0.1, 1, 1003)))]), [0, 0]);
%! assert(gather(mean(gpuArray([1e308, 1e308]))), 1e308);
%! assert(gather([mean(gpuArray([])), std(gpuArray([])), median(gpuArray([]))]), NaN(1, 3));

%!test
%! for count = 1:2
%!   agree_on({@max, @min, @(x) max(x, [], 2), @(x) min(x, [], 3), @sort, @(x) sort(x, 2), @(x) sort(x, 'descend'), ...
%!             @(x) sort(x, 2, 'descend')}, [every, samples('integer', 'complex')], 0, count);
%! end
%!test
%! for count = 1:3
%!   agree_on({@find, @(x) find(x > 1), @(x) find(x > 0, 2), @(x) find(x > 0, 2, 'last'), @(x) find(x > 1e3)}, ...
%!            [samples('shapes')([1:5, 7]), samples('special', 'integer')], 0, count);
%! end
%! agree_on({@find}, {[], zeros(0, 3), zeros(1, 0)});

%!error id=gpuArray:badArgument sum(gpuArray(1), 0)
%!error id=gpuArray:badArgument sum(gpuArray(1), 1.5)
%!error id=gpuArray:unsupported sum(gpuArray(1), 'sideways')
%!error id=gpuArray:unsupported [~, ~] = sum(gpuArray(1))
