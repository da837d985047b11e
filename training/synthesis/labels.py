"""Random text: titles, series names, category labels and tick labels."""

import random
import string
import textwrap

from training.synthesis.sampling import sample_bool, sample_log_uniform, sample_weighted

WORDS = """Control Treated Male Female Group Day Week Time Age Total Mean Rate Level Relative
expression ratio Model Baseline Ours Sample High Low Medium Placebo Temperature Concentration
Number of patients Frequency Percent Survival Score Index Germany Brazil China India Jan Mar Oct
Q1 Q3 WT KO IL-6 mRNA pH Case Year value (%) (mm) (K) (n=12) (mg/L) 10µM 5mM x=0.05 T=300K +/+
-/- CO_2_ Bi_2_Te_3_ m^-2^ (×10^3^) 18-24 >65 0.5 100 A B C I II III + - 2015 24h and in the per
Sn_0.94_Ag_0.09_La_0.03_Te Ca_3_Co_4_O_9_ x=0 0.5kV/mm 1200°C 7.9nm (n=34) AA AG GG Col-0 W+MB
3.2kPa κ σ α ΔT λ_max_ (μV/K) (Wm^-1^K^-1^) [a.u.] log_10_ Experiment Simulation United States
population million U.S. dollars Share respondents Other Yes No Revenue Distance ZT et al. [12]
Intensity activity Normalized Cumulative probability with without Predicted Observed""".split()  # noqa: SIM905
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
SIGNIFICANCE_LABELS = (
    *("*", "*", "**", "**", "***", "****", "ns", "a", "b", "ab", "c", "#", "##", "†"),
    *("p<0.05", "P = 0.003", "n=8"),
)
STATISTICS = (
    *("R^2^ = 0.87", "P = 9.0×10^-6^", "y = 0.5x + 3.1", "r = -0.62\np < 0.001", "n = 124"),
    *("Log-rank P = 0.02", "HR 0.64 (95% CI 0.41–0.98)", "T = 300 K", "⊥ axis", "+1.96 SD"),
)
MULTIPLIERS = ("×10^4^", "×10^-3^", "x 10^5^", "1e6", "1e−5", "1e7", "+2.01e3", "·10^6^", "×10^9^")
SERIES_NAME_PATTERNS = (
    *("x = {0:.2f}", "x={0:.1f}", "{1} K", "{1} °C", "{1} nm", "{1}", "{1}%", "{1} mg/kg", "S{2}"),
    *("Bi_{0:.1f}_Sb_1.5_Te_3_", "Cu_{0:.2f}_Ag_0.02_AlO_2_", "Group {2}", "{2}", "20{2:02}"),
)


def make_word() -> str:
    if sample_bool(0.65):
        return random.choice(WORDS)
    letters = random.choices("aaeeiioouubcdfghklmnprrssttvwyxzqj", k=random.randint(1, 10))
    word = "".join(letters)
    return random.choice([word, word, word.title(), word.upper()[:5], f"{word[:3]}{len(word)}"])


def make_text(max_word_count: int, min_word_count: int = 1) -> str:
    return " ".join(make_word() for _ in range(random.randint(min_word_count, max_word_count)))


def wrap_text(text: str, column_count: float, max_line_count: int = 4) -> str:
    lines = textwrap.wrap(text, max(1, int(column_count)), break_long_words=False)
    return "\n".join(lines[:max_line_count])


def make_panel_letter() -> str:
    letter = random.choice("abcdefgh")
    return random.choice([letter, letter.upper(), letter.upper(), f"({letter})", f"{letter})"])


def make_series_names(count: int) -> list[str]:
    if sample_bool(0.3):
        pattern, step = random.choice(SERIES_NAME_PATTERNS), random.choice([1, 5, 25, 100])
        return [pattern.format(0.1 * index, step * index, index + 1) for index in range(count)]
    max_word_count = random.choice([1, 1, 2, 3, 5])
    return [make_text(max_word_count) for _ in range(count)]


def make_value_pattern() -> str:
    """Return a format string for the data labels of one chart."""
    return random.choice(
        ["{:.0f}", "{:.1f}", "{:.1f}", "{:.2f}", "{:.0f}%", "{:.1f}%", "{:,.0f}", "{:.0f} 480"]
    )


def make_linear_labels(count: int) -> list[str]:
    """Return the labels of `count` evenly spaced ticks."""
    exponent = random.choice(
        [-3, -2, -1, -1, -1, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, random.randint(5, 9)]
    )
    step = random.choice([1, 1, 2, 2, 5, 5, 3, 4]) * 10.0**exponent
    first = random.choice([0, 0, 0, 0, 1, random.randint(-6, 15), -(count // 2)])
    digit_count = max(0, -exponent) + sample_bool(0.15)
    pattern = sample_weighted(
        {
            f"{{:.{digit_count}f}}": 60, f"{{:,.{digit_count}f}}": 8, "{:g}": 10, "{:g}%": 8,
            "${:,g}": 2, "{:g}k": 2, "{:g} M": 1, "{:,g} €": 1, "{:.1E}": 2, "{:.3e}": 1,
            "$({:,g})": 0.5,
        }
    )  # fmt: skip
    labels = [pattern.format(round((first + index) * step, 6)) for index in range(count)]
    if sample_bool(0.03):
        labels = [f"{(first + index) / 2:.1f}×10^{exponent}^" for index in range(count)]
    separators = sample_weighted({",.": 88, ".,": 6, " .": 6})
    table = str.maketrans(",.-", separators + random.choice("--−"))
    return [label.translate(table) for label in labels]


def make_log_labels(count: int) -> list[str]:
    first = random.randint(-6, 2)
    pattern = sample_weighted({"10^{0}^": 5, "{1:g}": 4, "{1:.0E}": 1, "1e{0:+03}": 1, "2^{0}^": 1})
    return [pattern.format(power, 10.0**power) for power in range(first, first + count)]


def make_date_labels(count: int) -> list[str]:
    year, step = random.randint(1950, 2015), random.choice([1, 1, 2, 5, 10])
    pattern = sample_weighted(
        {
            "{year}": 14, "{year}-{month:02}": 1, "{day:02}/{month:02}/{year}": 1, "{name}": 1,
            "{name} {year}": 1, "{name}\n{year}": 0.5, "Q{quarter} '{day:02}": 1, "{year}*": 0.3,
            "{year}/{day:02}": 1, "{day}-{name}": 0.5,
        }
    )  # fmt: skip
    return [
        pattern.format(
            year=year + index * step,
            month=1 + index % 12,
            name=MONTHS[index % 12],
            quarter=1 + index % 4,
            day=1 + index % 28,
        )
        for index in range(count)
    ]


def make_category_labels(count: int) -> list[str]:
    kind = sample_weighted({"date": 20, "number": 15, "range": 5, "letter": 5, "text": 55})
    step, start = random.choice([1, 1, 2, 5, 10]), random.randint(0, 1)
    if kind == "date":
        return make_date_labels(count)
    if kind == "number":
        if sample_bool(0.3) and count < 10:
            return [f"{sample_log_uniform(1, 2) * 3**index / 10:.2g}" for index in range(count)]
        return [str(start + index * step) for index in range(count)]
    if kind == "range":
        return [f"{index * 5 * step}-{(index + 1) * 5 * step - 1}" for index in range(count)]
    if kind == "letter":
        return [string.ascii_uppercase[index % 26] for index in range(count)]
    max_word_count = random.choice([1, 1, 1, 2, 3, 5, 7])
    suffix = sample_weighted({"": 92, " (n={})": 4, "\n(n = {})": 4})
    return [make_text(max_word_count) + suffix.format(random.randint(3, 99)) for _ in range(count)]
