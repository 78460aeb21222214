"""The report's mixed model against R's glmer, on single trials. It needs Rscript and lme4.

    uv run python -m benchmarks.against_lme4 DATA [FILE TO KEEP GLMER'S NUMBERS IN]

glmer has two kinds of standard error. Its default comes from a numerical Hessian over all the
parameters. The other holds the random effects' covariance at its estimate, as ours does.
"""

import io
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pandas as pd

import subspace
from tests.analysis.expected_mixed import design_factors
from tests.analysis.expected_statistics import DEFAULT_RULES, read_people

SCRIPT = """
trials <- read.csv(commandArgs(TRUE)[1])
control <- lme4::glmerControl("bobyqa", optCtrl = list(maxfun = 1e5))
fit <- lme4::glmer(as.formula(commandArgs(TRUE)[2]), trials, binomial, control = control)
error <- function(hessian) sqrt(diag(as.matrix(suppressWarnings(vcov(fit, use.hessian = hessian)))))
found <- data.frame(b = lme4::fixef(fit), error = error(FALSE), hessian_error = error(TRUE))
write.csv(found[-1, ], row.names = FALSE)
"""


def glmer(data: Path) -> pd.DataFrame:
    rules = DEFAULT_RULES | tomllib.loads((data / "analysis.toml").read_text(encoding="utf-8"))
    study, people, _, kept = read_people(data, rules)
    rows, fixed, slopes = design_factors(study, people, kept[~kept["retest"]])
    names = {name: f"x{number}" for number, name in enumerate(fixed)}
    random = " + ".join(["1", *(names[name] for name in slopes)])
    formula = f"correct ~ {' + '.join(names.values())} + ({random} | participant)"
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "trials.csv"), Path(folder, "glmer.R")
        fixed.rename(columns=names).join(rows[["participant", "correct"]]).to_csv(
            table, index=False
        )
        script.write_text(SCRIPT, encoding="utf-8")
        printed = subprocess.check_output(["Rscript", script, table, formula], text=True)
    return pd.read_csv(io.StringIO(printed)).set_axis(
        pd.Index([f"mixed_{name}" for name in fixed], name="id")
    )


if __name__ == "__main__":
    theirs = glmer(Path(sys.argv[1]))
    for path in sys.argv[2:]:
        theirs.to_csv(path, float_format="%.6f", lineterminator="\n")
    ours = subspace.report(sys.argv[1]).set_index("id").loc[theirs.index]
    errors = ours["value"] / ours["t"]
    gaps = {"estimate": ours["value"] - theirs["b"], "error": errors - theirs["error"]}
    gaps["Hessian error"] = errors - theirs["hessian_error"]
    print("Ours less glmer's, in percent of its standard error:")
    print((100 * pd.DataFrame(gaps).div(theirs["error"], axis=0)).round(2).to_string())
