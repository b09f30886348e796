%!test agree_on({@fft, @ifft, @fft2, @ifft2, @fftn, @ifftn, @(x) fft(x, [], 2), @(x) ifft(x, 5, 2), @(x) fft2(x, 2, 7)}, ...
%!              samples('shapes', 'single', 'complex', 'logical'), 32);
%!test agree_on({@(x) fft(x, 7), @(x) fft(x, 2), @(x) fftn(x, [5, 2]), @fftshift, @ifftshift, @(x) fftshift(x, 2)}, ...
%!              [{1:5, (1:5)'}, samples('single', 'complex')], 32);
%!test agree_on({@fft, @ifft}, {[], zeros(0, 3)});
%!assert(all(isnan(gather(fft(gpuArray([1, NaN, 3]))))))
%!test
%! for x = samples('shapes', 'single')
%!   g = gpuArray(x{1});
%!   assert(isreal(ifft(fft(g) .* fft(g + 1))) && isreal(ifft2(fft2(g))) && isreal(ifftn(fftn(g))));
%! end

%!testif ; exist('fftw')
%! % Octave and the library share one FFTW, with its planner, its wisdom and its threads.
%! threads = fftw('threads');
%! for count = [1, 4, threads]
%!   fftw('threads', count);
%!   for n = [1000, 4099, 2^18]
%!     agree_on({@fft, @(x) ifft(single(x))}, {exp(1i * (1:n)' .^ 2)}, 64);
%!   end
%!   fftw('dwisdom', '');
%! end

%!test
%! x = samples('shapes'){7};
%! for part = {'full', 'same', 'valid'}
%!   for filter = {x(1:3, 1:3), x(1:4, 1:2), single(x(1, 1:4)), 1i * x(1:2, 1), 2, x}
%!     agree(@(a, b) conv2(a, b, part{1}), {x(1:9, 1:7), filter{1}}, 256);
%!   end
%!   agree(@(u, v, a) conv2(u, v, a, part{1}), {[1, 2], [3; 4; 5], x}, 64);
%!   for pair = {{1:7, [1, 2]}, {(1:7)', 1:3}, {1:7, (1:4)'}, {[1, NaN, 3, 4, 5], [1, 1]}}
%!     agree(@(a, b) conv(a, b, part{1}), pair{1}, 8);
%!   end
%! end
%! agree(@conv, {1:2, (1:5)'}, 8);
%! agree(@conv2, {[], []});
%!error id=gpuArray:size conv(gpuArray(ones(2)), 1)
%!error id=gpuArray:badArgument fft(gpuArray(1), -1)
