"""The errors that can be diagnosed, each with its stored id and its sentence for the student."""

from enum import Enum, IntEnum, StrEnum, auto
from typing import Self


class Rank(IntEnum):
    """When several mutants are the same computation, the lowest rank describes it."""

    SPECIFIC = auto()  # the misuse of one statistical concept
    OMISSION = auto()  # many other edits imitate one, by making a term vanish
    STATISTICAL = auto()  # a broader statistical error, of which a specific one can be a case
    COMMON = auto()  # a frequent error of any other kind
    ALGEBRAIC = auto()
    GENERIC = auto()
    FALLBACK = auto()  # it says what the answer is, and not which step is wrong


class Severity(Enum):
    MINOR = auto()  # the right method, with a wrong detail
    MAJOR = auto()


SPECIFIC, OMISSION, STATISTICAL, COMMON, ALGEBRAIC, GENERIC, FALLBACK = Rank
MINOR, MAJOR = Severity


class Operator(StrEnum):
    """A kind of error. In a sentence, ``{name|default}`` is a field and the text to use if it is unknown."""

    rank: Rank
    severity: Severity
    sentence: str

    def __new__(
        cls, value: str, rank: Rank = GENERIC, severity: Severity = MAJOR, sentence: str = ""
    ) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.rank, member.severity, member.sentence = value, rank, severity, sentence
        return member

    @property
    def label(self) -> str:
        return self.value.replace("-", " ")

    @property
    def is_minor(self) -> bool:
        return self.severity is Severity.MINOR

    # fmt: off
    # Tails and quantiles
    WRONG_TAIL = "wrong-tail", SPECIFIC, MAJOR, (
        "A probability is taken from the wrong tail of its distribution.")
    WRONG_TAIL_QUANTILE = "wrong-tail-quantile", SPECIFIC, MAJOR, (
        "A quantile is taken from the wrong tail of its distribution.")
    ONE_TAIL = "one-tail-for-two", SPECIFIC, MINOR, (
        "This accounts for one tail of the distribution, where both tails count.")
    TWO_TAILS = "two-tails-for-one", SPECIFIC, MINOR, (
        "A tail probability is doubled, as for a two-sided test, where only one tail counts.")
    TAIL_PROBABILITY_DOUBLED = "tail-probability-doubled", SPECIFIC, MINOR, (
        "This leaves twice as much probability in a tail as it should. Check the level, and whether it is "
        "split between two tails.")
    TAIL_PROBABILITY_HALVED = "tail-probability-halved", SPECIFIC, MINOR, (
        "This leaves half as much probability in a tail as it should. Check the level, and whether it is "
        "split between two tails.")
    WRONG_LEVEL = "wrong-level", ALGEBRAIC, MINOR, (
        "A quantile is for a different level from the one that the question states.")
    DENSITY_FOR_TAIL = "density-for-tail", STATISTICAL, MAJOR, (
        "This uses the density or probability at a single point, where a tail probability is needed.")
    TAIL_FOR_DENSITY = "tail-for-density", STATISTICAL, MAJOR, (
        "This uses a cumulative probability, where the density or probability at a single point is needed.")
    PROBABILITY_FOR_QUANTILE = "probability-for-quantile", ALGEBRAIC, MAJOR, (
        "This evaluates the distribution function, where its inverse, the quantile function, is needed.")
    DISCRETE_BOUNDARY = "discrete-boundary", SPECIFIC, MINOR, (
        "A tail of a discrete distribution is off by one value. Check whether the boundary belongs to the "
        "event: P(X ≥ k) is P(X > k − 1).")
    MISSING_ZERO_COUNT = "missing-zero-count", STATISTICAL, MINOR, (
        "A sum of probabilities leaves out the count 0, as when a range starts at 1.")
    WRONG_WEIGHT = "wrong-weight", COMMON, MAJOR, (
        "One probability in a weighted sum has {ratio|half or twice} the weight that it should have.")
    PIVOT_NOT_INVERTED = "pivot-not-inverted", STATISTICAL, MAJOR, (
        "The pivot is not inverted: this multiplies by a quantile over its degrees of freedom, where solving "
        "for the parameter divides by that ratio.")
    # The distribution and its parameters
    NORMAL_FOR_T = "normal-for-t", SPECIFIC, MINOR, (
        "This uses the normal distribution, where an estimated variance calls for the t distribution.")
    T_FOR_NORMAL = "t-for-normal", STATISTICAL, MINOR, (
        "This uses a t distribution, where the normal distribution is needed.")
    NORMAL_APPROXIMATION = "normal-approximation", STATISTICAL, MAJOR, (
        "This uses a normal approximation, where the exact distribution is needed.")
    POISSON_APPROXIMATION = "poisson-approximation", ALGEBRAIC, MAJOR, (
        "This uses a Poisson approximation, where the exact distribution is needed.")
    WITH_REPLACEMENT = "with-replacement", SPECIFIC, MAJOR, (
        "This uses the binomial distribution, as if the sampling were with replacement.")
    EXTRA_DEGREE_OF_FREEDOM = "extra-degree-of-freedom", SPECIFIC, MINOR, (
        "This uses one degree of freedom too many. Count the parameters that are estimated.")
    MISSING_DEGREE_OF_FREEDOM = "missing-degree-of-freedom", SPECIFIC, MINOR, (
        "This uses one degree of freedom too few. Count the parameters that are estimated.")
    DEGREES_OF_FREEDOM_FACTOR = "degrees-of-freedom-factor", SPECIFIC, MINOR, (
        "This uses {ratio|half or twice} as many degrees of freedom as it should.")
    WRONG_DEGREES_OF_FREEDOM = "wrong-degrees-of-freedom", STATISTICAL, MINOR, (
        "This uses the wrong number of degrees of freedom.")
    SWAPPED_DEGREES_OF_FREEDOM = "swapped-degrees-of-freedom", SPECIFIC, MINOR, (
        "The numerator and denominator degrees of freedom of the F distribution are swapped.")
    SWAPPED_SHAPES = "swapped-shapes", SPECIFIC, MAJOR, (
        "The two shape parameters of the beta distribution are swapped.")
    PARAMETER_OFF_BY_ONE = "parameter-off-by-one", STATISTICAL, MAJOR, (
        "{parameter|A parameter} of the {family|sampling} distribution is off by one.")
    TRIAL_COUNT_OFF_BY_ONE = "trial-count-off-by-one", STATISTICAL, MAJOR, (
        "This accounts for one trial too {direction|few or too many}.")
    RATE_FOR_SCALE = "rate-for-scale", SPECIFIC, MAJOR, (
        "A rate and a scale are confused. Each is the reciprocal of the other, and SciPy takes the scale.")
    VARIANCE_AS_SCALE = "variance-as-scale", SPECIFIC, MAJOR, (
        "The distribution is scaled by a variance, where a standard deviation is needed.")
    SCALE_AS_LOCATION = "scale-as-location", STATISTICAL, MINOR, (
        "The scale is passed as the location. In SciPy `loc` comes first, so write `scale=`.")
    STATISTIC_FACTOR = "statistic-factor", GENERIC, MAJOR, (
        "The value at which the tail probability is taken is too {direction|large or too small} by a factor "
        "of 2.")
    MISSING_PARAMETER = "missing-parameter", ALGEBRAIC, MAJOR, (
        "The {parameter|location or scale} of the distribution is left out.")
    # Summary statistics
    VARIANCE_DIVISOR_N = "variance-divisor-n", SPECIFIC, MINOR, (
        "A variance or covariance divides by n, where the sample version divides by n − 1. "
        "NumPy's `var` and `std` do that unless you pass `ddof=1`.")
    VARIANCE_DIVISOR_N_MINUS_1 = "variance-divisor-n-minus-1", SPECIFIC, MINOR, (
        "A variance or covariance divides by n − 1, where this question needs the divisor n.")
    SUM_OF_SQUARES_MULTIPLIER = "sum-of-squares-multiplier", SPECIFIC, MINOR, (
        "A sum of squares is too large by the factor n / (n − 1), as when a sample variance is multiplied by "
        "n and not by n − 1.")
    CENTRED_SQUARES = "centred-squares", ALGEBRAIC, MAJOR, (
        "This squares deviations from the sample mean, where the uncentred values must be squared.")
    UNCENTRED_SQUARES = "uncentred-squares", ALGEBRAIC, MAJOR, (
        "This squares the uncentred values, where deviations from their mean must be squared.")
    VARIANCE_FOR_COVARIANCE = "variance-for-covariance", STATISTICAL, MAJOR, (
        "This uses the variance of one variable, where the covariance of two is needed.")
    VARIANCE_FOR_SD = "variance-for-sd", SPECIFIC, MAJOR, (
        "This uses a variance, where a standard deviation is needed.")
    SD_FOR_VARIANCE = "sd-for-variance", SPECIFIC, MAJOR, (
        "This uses a standard deviation, where a variance is needed.")
    SD_FOR_STANDARD_ERROR = "sd-for-standard-error", SPECIFIC, MAJOR, (
        "This uses the standard deviation of one observation, where the standard error of the mean is "
        "needed.")
    ADDED_SQUARE_ROOTS = "added-square-roots", COMMON, MAJOR, (
        "Square roots are taken term by term. Variances combine; standard deviations do not.")
    WRONG_SUMMARY = "wrong-summary", COMMON, MAJOR, (
        "This uses {used|one summary statistic}, where {expected|another} is needed.")
    COUNT_FOR_TOTAL = "count-for-total", ALGEBRAIC, MAJOR, (
        "A divisor uses the number of values, where a sum over them is needed.")
    FUNCTION_OF_SUMMARY = "function-of-summary", STATISTICAL, MAJOR, (
        "A nonlinear function is applied after summing or averaging, where it must be applied to each value.")
    SUMMARY_OF_FUNCTION = "summary-of-function", STATISTICAL, MAJOR, (
        "A nonlinear function is applied to each value, where it must be applied to their mean.")
    UNWEIGHTED_MEAN = "unweighted-mean", STATISTICAL, MAJOR, (
        "This takes a plain average of terms or ratios that need unequal weights.")
    WRONG_ESTIMATOR = "wrong-estimator", ALGEBRAIC, MAJOR, (
        "The slope is estimated by {used|a ratio}, where the least-squares estimate is needed.")
    NOT_NORMALIZED = "not-normalized", SPECIFIC, MAJOR, (
        "A part is not divided by the total, so the normalizing constant is missing.")
    ODDS_FOR_PROBABILITY = "odds-for-probability", SPECIFIC, MAJOR, (
        "A part is divided by the remainder instead of the total, which gives odds and not a proportion.")
    PROBABILITY_FOR_LOG_ODDS = "probability-for-log-odds", ALGEBRAIC, MAJOR, (
        "This uses a probability, where its log odds are needed.")
    COMPLEMENT = "complement", COMMON, MAJOR, (
        "This confuses {operand|a probability or proportion} with its complement.")
    EQUAL_PROBABILITIES = "equal-probabilities", SPECIFIC, MAJOR, (
        "This takes no account of {operand|a given probability}, and treats the two cases as equally likely.")
    UNION_FOR_INTERSECTION = "union-for-intersection", SPECIFIC, MAJOR, (
        "The union of two events (or) is confused with their intersection (and).")
    STRICT_INEQUALITY = "strict-inequality", SPECIFIC, MINOR, (
        "An inequality treats the boundary wrongly. Check whether equality is included.")
    REVERSED_INEQUALITY = "reversed-inequality", COMMON, MAJOR, (
        "An inequality points the wrong way.")
    MISSING_INTERCEPT = "missing-intercept", SPECIFIC, MAJOR, (
        "The design matrix lacks the column for the intercept.")
    EXTRA_INTERCEPT = "extra-intercept", ALGEBRAIC, MAJOR, (
        "The slope comes from a fit with an intercept, but this model passes through the origin.")
    ENTRYWISE_INVERSE = "entrywise-inverse", ALGEBRAIC, MAJOR, (
        "This takes reciprocals of a matrix's entries, where the matrix inverse is needed.")
    IGNORED_COVARIANCE = "ignored-covariance", STATISTICAL, MAJOR, (
        "A quadratic form uses only the diagonal of its matrix, so the covariances are ignored.")
    # Designs and events
    IGNORED_PAIRING = "ignored-pairing", SPECIFIC, MAJOR, (
        "This treats the two samples as independent, where the observations are paired.")
    UNPOOLED_VARIANCE = "unpooled-variance", SPECIFIC, MAJOR, (
        "This uses each sample's own variance, where the pooled variance is needed.")
    POOLED_VARIANCE = "pooled-variance", SPECIFIC, MAJOR, (
        "This pools the two variances, where each sample's own variance is needed.")
    MISSING_NEW_OBSERVATION = "missing-new-observation", SPECIFIC, MAJOR, (
        "This omits the variance of a new observation, as for the mean response and not a prediction.")
    EXTRA_NEW_OBSERVATION = "extra-new-observation", ALGEBRAIC, MAJOR, (
        "This adds the variance of a new observation, as for a prediction, where it does not belong.")
    ASSUMED_DISJOINT = "assumed-disjoint", SPECIFIC, MAJOR, (
        "This adds the probabilities of two events that are not disjoint.")
    ASSUMED_INDEPENDENT = "assumed-independent", SPECIFIC, MAJOR, (
        "This treats two events as independent, which they need not be.")
    IGNORED_CONDITION = "ignored-condition", SPECIFIC, MAJOR, (
        "This averages over all observations, where only those that meet a condition count.")
    JOINT_FOR_CONDITIONAL = "joint-for-conditional", SPECIFIC, MAJOR, (
        "This uses a joint probability, where a conditional probability is needed.")
    REVERSED_CONDITIONAL = "reversed-conditional", SPECIFIC, MAJOR, (
        "This conditions on the wrong event: P(A | B) is not P(B | A).")
    NOMINAL_LEVEL = "nominal-level", GENERIC, MAJOR, (
        "This uses a nominal level in place of {operand|a probability that must be computed}.")
    # Functions
    MISSING_SQUARE_ROOT = "missing-square-root", COMMON, MAJOR, (
        "The square root of {operand|an intermediate quantity} is not taken.")
    MISSING_SQUARE = "missing-square", COMMON, MAJOR, (
        "This fails to square {operand|an intermediate quantity}.")
    PARTIAL_SQUARE_ROOT = "partial-square-root", COMMON, MAJOR, (
        "A square root covers only part of the product or ratio that it should cover.")
    UNSQUARED_FACTOR = "unsquared-factor", COMMON, MAJOR, (
        "This has {operand|a factor} under a square root without squaring it.")
    EXTRA_SQUARE = "extra-square", ALGEBRAIC, MAJOR, (
        "This squares {operand|a quantity}, which should not be squared there.")
    EXTRA_SQUARE_ROOT = "extra-square-root", ALGEBRAIC, MAJOR, (
        "This takes the square root of {operand|a quantity}, where none is needed.")
    ABSOLUTE_FOR_SQUARE = "absolute-for-square", ALGEBRAIC, MAJOR, (
        "This uses absolute differences, where squared differences are needed.")
    LOGARITHM_BASE = "logarithm-base", SPECIFIC, MINOR, (
        "A logarithm or an exponential has the wrong base.")
    MISSING_FUNCTION = "missing-function", ALGEBRAIC, MAJOR, (
        "This omits {function|a transformation}.")
    MISSING_ABSOLUTE_VALUE = "missing-absolute-value", ALGEBRAIC, MAJOR, (
        "This uses a signed value, where its absolute value is needed.")
    MISSING_BOUND = "missing-bound", COMMON, MAJOR, (
        "A value is not restricted to its allowed range.")
    ROUNDING_DIRECTION = "rounding-direction", SPECIFIC, MINOR, (
        "A quantity that must be a whole number is rounded the wrong way, or not rounded.")
    # Algebra
    MISSING_FACTOR_OF_TWO = "missing-factor-of-two", COMMON, MAJOR, (
        "A factor of 2 is missing from a product or a denominator.")
    DIVISOR_OFF_BY_ONE = "divisor-off-by-one", COMMON, MINOR, (
        "A divisor is off by one, as when n and n − 1 are confused.")
    COUNT_OFF_BY_ONE = "count-off-by-one", COMMON, MINOR, (
        "In this calculation {operand|a count or constant} is off by one, as when n and n − 1 are confused.")
    WRONG_DIVISOR = "wrong-divisor", STATISTICAL, MINOR, (
        "This divides by the wrong count. Check the sample size and the degrees of freedom.")
    WRONG_COUNT = "wrong-count", GENERIC, MAJOR, (
        "This uses one of the question's counts in place of another.")
    RANGE_START = "range-start", ALGEBRAIC, MAJOR, (
        "The first value of a range is left out. Check where the range starts.")
    EXPONENT_OFF_BY_ONE = "exponent-off-by-one", STATISTICAL, MAJOR, (
        "An exponent is off by one.")
    WRONG_EXPONENT = "wrong-exponent", ALGEBRAIC, MAJOR, (
        "An exponent is {error|wrong}.")
    MISSING_FACTOR = "missing-factor", ALGEBRAIC, MAJOR, (
        "A multiplication by {operand|one factor} is missing.")
    MISSING_NAMED_FACTOR = "missing-named-factor", OMISSION, MAJOR, (
        "A multiplication by {operand|a given quantity} is missing.")
    MISSING_DIVISOR = "missing-divisor", ALGEBRAIC, MAJOR, (
        "A division by {operand|one factor} is missing.")
    MISSING_TERM = "missing-term", OMISSION, MAJOR, (
        "This omits {operand|one term} from a sum or difference.")
    MISSING_CONSTANT_TERM = "missing-constant-term", ALGEBRAIC, MAJOR, (
        "This omits a constant term from a sum or difference.")
    MISSING_CANDIDATE = "missing-candidate", OMISSION, MAJOR, (
        "This takes one of two values without comparing them, where the {extreme|larger or smaller} is "
        "needed.")
    WRONG_SIGN = "wrong-sign", ALGEBRAIC, MAJOR, (
        "The sign of {operand|one term} is wrong.")
    REVERSED_DIFFERENCE = "reversed-difference", COMMON, MAJOR, (
        "A difference is taken in the wrong order, which reverses its sign.")
    INVERTED_RATIO = "inverted-ratio", COMMON, MAJOR, (
        "A ratio is inverted: its numerator and denominator are swapped.")
    PRODUCT_FOR_RATIO = "product-for-ratio", GENERIC, MAJOR, (
        "This multiplies by {operand|a quantity}, where it should divide.")
    RATIO_FOR_PRODUCT = "ratio-for-product", GENERIC, MAJOR, (
        "This divides by {operand|a quantity}, where it should multiply.")
    RECIPROCAL = "reciprocal", FALLBACK, MAJOR, (
        "This uses the reciprocal of {operand|a given quantity}, as when a rate and a mean are confused.")
    MISSING_PARENTHESES = "missing-parentheses", GENERIC, MAJOR, (
        "An operation applies to only part of a sum or product, as when parentheses are missing.")
    WRONG_VARIABLE = "wrong-variable", ALGEBRAIC, MAJOR, (
        "This {substitution|uses one quantity in place of another}.")
    UNADJUSTED_QUANTITY = "unadjusted-quantity", GENERIC, MAJOR, (
        "This uses {used|a quantity} as it stands, where {expected|one computed from it} is needed.")
    SWAPPED_VARIABLES = "swapped-variables", ALGEBRAIC, MAJOR, (
        "The roles of {operands|two quantities} are swapped.")
    EXTRA_DIVISION_BY_SIZE = "extra-division-by-size", GENERIC, MAJOR, (
        "The sample size enters once too often: {operand|a quantity} is divided by {divisor|n or √n}.")
    EXTRA_ABSOLUTE_VALUE = "extra-absolute-value", GENERIC, MAJOR, (
        "This takes the absolute value of a difference whose sign matters.")
    WRONG_INDEX = "wrong-index", ALGEBRAIC, MAJOR, (
        "This takes the wrong entry of {operand|an array}. Indices start at 0.")
    WRONG_AXIS = "wrong-axis", ALGEBRAIC, MAJOR, (
        "A summary is computed along the wrong axis of a table.")
    ROUNDED_INTERMEDIATE = "rounded-intermediate", GENERIC, MINOR, (
        "An intermediate value is rounded too far. Keep full precision until the last step.")
    # The result as a whole
    REVERSED_ENTRIES = "reversed-entries", SPECIFIC, MINOR, (
        "Entries or endpoints are taken in reverse order.")
    ROTATED_ENTRIES = "rotated-entries", GENERIC, MINOR, (
        "The values are right, but they are not in the order that is asked for.")
    FACTOR_MINUS_TWO = "factor-minus-two", GENERIC, MAJOR, (
        "The result is off by a factor of −2, as when log Λ and −2 log Λ are confused.")
    PERCENTAGE = "percentage", COMMON, MINOR, (
        "This is a hundred times too large, as when a percentage is given for a proportion.")
    NEGATED_RESULT = "negated-result", GENERIC, MAJOR, (
        "The sign of the result is wrong.")
    RESULT_SCALE = "result-scale", GENERIC, MAJOR, (
        "This is {transformation|a transformation} of the quantity that is asked for.")
    RESULT_FACTOR = "result-factor", GENERIC, MAJOR, (
        "The result is too {direction|large or too small} by a factor of {factor|a constant}.")
    RESULT_FACTOR_N_MINUS_1 = "result-factor-n-minus-1", FALLBACK, MAJOR, (
        "The result is too {direction|large or too small} by a factor of n − 1, for a sample of size n.")
    INTERMEDIATE_RESULT = "intermediate-result", FALLBACK, MAJOR, (
        "This is the value of {operand|an intermediate quantity}, not the quantity that is asked for.")
    PLAIN_SUMMARY = "plain-summary", GENERIC, MAJOR, (
        "This is just the {summary|mean or variance} of {operand|the data}, not the quantity that is asked "
        "for.")
    # Found without mutation
    ROUNDED_RESULT = "rounded-result", GENERIC, MINOR, (
        "This is rounded too far. Give at least four significant digits, or do not round.")
    SHIFTED_ENTRIES = "shifted-entries", FALLBACK, MAJOR, (
        "Every entry or endpoint is off by the same amount, so the distances between them are right. Check "
        "the centre, or a term that they share.")
    SCALED_ENTRIES = "scaled-entries", FALLBACK, MAJOR, (
        "Every entry or endpoint is off by the same factor, so their ratios are right. Check a multiplier or "
        "divisor that they share.")
    CARRIED_FORWARD = "carried-forward", GENERIC, MINOR, (
        "This carries forward your error in {operand|an earlier answer}.")
    AMBIGUOUS = "one-of-several-errors", GENERIC, MAJOR, (
        "More than one error gives this value.")
    # fmt: on
