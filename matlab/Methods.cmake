# The methods of gpuArray that differ only by name. Each becomes a file, made from one of templates/.

# These pass their arguments to the gateway's operation of the same name.
set(operator_methods
    plus minus times rdivide ldivide power mtimes mldivide mrdivide mpower eq ne lt le gt ge and or)
set(plain_methods
    uminus uplus not xor transpose ctranspose mod rem atan2 hypot complex isequal
    sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf gammaln
    floor ceil fix round isnan isinf isfinite sign real imag conj abs angle
    double single int8 int16 int32 int64 uint8 uint16 uint32 uint64 logical
    size size_equal numel ndims rows columns length end subsindex underlyingType classUnderlying
    isempty isscalar isvector isrow iscolumn ismatrix issquare
    isreal iscomplex islogical isbool isnumeric isinteger isfloat
    zeros ones eye rand randn Inf NaN true false
    horzcat vertcat cat reshape permute ipermute squeeze repmat flip flipud fliplr circshift diag tril triu
    sum prod cumsum cumprod mean median var std diff dot nnz all any max min sort find
    inv det lu chol qr svd eig norm trace pinv rank pagemtimes
    fft ifft fft2 ifft2 fftn ifftn fftshift ifftshift conv conv2)

# The gateway has no such operations, so these say that they are unsupported. Without a method the
# interpreter would complain of an object, or treat it as one element.
set(unsupported_methods
    accumarray balance besseli besselj besselk bessely bitand bitor bitshift bitxor cbrt cond convn cummax
    cummin eigs eps erfc erfcinv erfcx erfinv expm filter filter2 gamma hess histc ifelse ind2sub interp1
    interp2 isequaln ismember issorted kron linspace logm lookup mat2cell merge mode nth_element null num2cell
    nzmax orth qz rcond repelems resize schur sizeof sortrows sparse sqrtm sub2ind sumsq svds sylvester
    typecast unique vec)

# These gather their arguments, because their results are text or pictures.
set(gathering_methods fprintf printf sprintf num2str mat2str plot semilogx semilogy loglog imagesc surf mesh)

# These also take 'gpuArray' as their last argument.
set(creating_functions zeros ones eye rand randn)
