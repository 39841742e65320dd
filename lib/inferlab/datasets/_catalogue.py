"""The data sets, each with its columns, its cautions and its source."""

from inferlab.datasets._table import Table, read_table


def aircon_failures() -> Table:
    """Return Proschan's air-conditioning failures.

    Returns
    -------
    Table
        Columns: ``aircraft`` (7 or 9) and ``hours``. Each aircraft's values are sorted, so the order of the
        failures is lost.
    """
    return read_table(
        "aircon_failures",
        description="Hours of operation between failures of the air conditioning on two Boeing 720 aircraft.",
        credit="F. Proschan (1963), Technometrics 5, 375-383, as given by Cox and Snell (1981); via R's "
        "boot package.",
    )


def arbuthnot() -> Table:
    """Return Arbuthnot's christenings.

    Returns
    -------
    Table
        Columns: ``year``, ``boys`` and ``girls``. A christening is not a birth. The counts for 1704 repeat
        those for 1674, probably through an early copying error (Zabell 1976).
    """
    return read_table(
        "arbuthnot",
        description="Christenings in London in each year from 1629 to 1710.",
        credit="J. Arbuthnot (1710), Philosophical Transactions 27, 186-190; via R's HistData package.",
    )


def challenger() -> Table:
    """Return the shuttle O-ring data.

    Returns
    -------
    Table
        Columns: ``flight``, ``temp_f`` at launch (°F), ``pressure_psi`` of the leak check, and the number
        ``distressed`` out of six ``rings``. Flight 4 has no recorded outcome and is left out. Some books
        count the damage differently.
    """
    return read_table(
        "challenger",
        description="Damage to the booster O-rings on 23 shuttle flights before the Challenger accident.",
        credit="Dalal, Fowlkes and Hoadley (1989), JASA 84, 945-957, from NASA's records; via R's vcd "
        "package.",
    )


def darwin_maize() -> Table:
    """Return Darwin's maize.

    Returns
    -------
    Table
        Columns: ``pair``, ``pot``, ``crossed_in`` and ``selfed_in``.
    """
    return read_table(
        "darwin_maize",
        description="Heights in inches of 15 pairs of maize plants, one cross-fertilised and one "
        "self-fertilised.",
        credit="C. Darwin (1876), The Effects of Cross and Self Fertilisation in the Vegetable Kingdom; "
        "via R's HistData package.",
    )


def diabetes() -> Table:
    """Return the diabetes study.

    Returns
    -------
    Table
        Columns: ``age`` (years), ``sex`` (1 or 2; the source does not say which is which), ``bmi``, ``bp``
        (average blood pressure), the serum measures ``tc`` (total cholesterol), ``ldl``, ``hdl``, ``tch``
        (tc/hdl), ``ltg`` (possibly log triglycerides) and ``glu`` (blood sugar), and ``progression``. Nothing
        is standardised.
    """
    return read_table(
        "diabetes",
        description="Ten baseline measurements on 442 diabetes patients, and the disease's progress a year "
        "later.",
        credit="Efron, Hastie, Johnstone and Tibshirani (2004), Annals of Statistics 32, 407-499; via "
        "scikit-learn.",
    )


def eight_schools() -> Table:
    """Return Rubin's eight schools.

    Returns
    -------
    Table
        Columns: ``school``, ``effect`` and its standard error ``se``, in points. Books that round these to
        whole numbers get slightly different answers.
    """
    return read_table(
        "eight_schools",
        description="The estimated effect of coaching on SAT-Verbal scores in eight schools.",
        credit="D. B. Rubin (1981), Journal of Educational Statistics 6, 377-401, Table 1; via R's "
        "stevedata package.",
    )


def galton_heights() -> Table:
    """Return Galton's family heights.

    Returns
    -------
    Table
        Columns: ``family`` (a label), ``father_in``, ``mother_in``, the child's ``sex`` (male or female) and
        ``child_in``. Rows of one family are not independent.
    """
    return read_table(
        "galton_heights",
        description="Heights in inches of 934 adult children and of their parents, in 205 families.",
        credit="F. Galton (1886), Journal of the Anthropological Institute 15, 246-263; his notebook as "
        "transcribed by B. Shipley and described by J. Hanley (2004); via R's HistData package.",
    )


def horse_kicks() -> Table:
    """Return Bortkiewicz's horse kicks.

    Returns
    -------
    Table
        Columns: ``year``, ``corps``, ``deaths``, and ``in_classic_ten``, which is 1 for the ten corps that
        textbooks quote and 0 for the others.
    """
    return read_table(
        "horse_kicks",
        description="Deaths by horse kick in 14 corps of the Prussian army, in each year from 1875 to 1894.",
        credit="L. von Bortkiewicz (1898), Das Gesetz der kleinen Zahlen; via R's vcd package.",
    )


def hubble_1929() -> Table:
    """Return Hubble's galaxies.

    Returns
    -------
    Table
        Columns: ``nebula``, ``distance_mpc`` (megaparsecs) and ``velocity_km_s`` (positive when receding).
        The distances were far too small: the slope is about 424 here, and about 70 in modern data.
    """
    return read_table(
        "hubble_1929",
        description="Distances and radial velocities of 24 galaxies, as Hubble had them in 1929.",
        credit="E. Hubble (1929), PNAS 15, 168-173, Table 1.",
    )


def law_schools() -> Table:
    """Return the law school sample.

    Returns
    -------
    Table
        Columns: ``lsat`` (the admission test) and ``gpa`` (undergraduate grades).
    """
    return read_table(
        "law_schools",
        description="Average admission scores of the entering class at 15 of 82 American law schools.",
        credit="Efron and Tibshirani (1993), An Introduction to the Bootstrap; via R's bootstrap package.",
    )


def mendel_trihybrid() -> Table:
    """Return Mendel's three-factor cross.

    Returns
    -------
    Table
        Columns: seed ``shape`` (A round, a wrinkled), ``cotyledon`` (B yellow, b green), seed ``coat`` (C
        coloured, c white), and the number of ``plants``. His theory has each locus split 1:2:1, independently
        of the others.
    """
    return read_table(
        "mendel_trihybrid",
        description="Mendel's 639 pea plants, classified by their genotype at three loci.",
        credit="G. Mendel (1866), Versuche über Pflanzen-Hybriden; via R's hwde package.",
    )


def michelson() -> Table:
    """Return Michelson's speeds of light.

    Returns
    -------
    Table
        Columns: ``experiment`` (1 to 5), ``run`` (1 to 20) and ``speed_km_s``. The experiments are
        Stigler's division of the runs, in time order. The speed in a vacuum is now defined as
        299,792.458 km/s.
    """
    return read_table(
        "michelson",
        description="One hundred measurements of the speed of light, made in 1879.",
        credit="A. A. Michelson (1882), Astronomical Papers 1, 135-138; see Stigler (1977); via R's "
        "datasets package.",
    )


def mn_blood_groups() -> Table:
    """Return three samples of MN blood groups.

    Returns
    -------
    Table
        Columns: ``sample`` (hedrick, xavante or irish), ``MM``, ``MN`` and ``NN``. The last two samples are
        summed over a second locus.
    """
    return read_table(
        "mn_blood_groups",
        description="The number of people with each MN blood-group genotype, in three samples.",
        credit="P. Hedrick (2005), Genetics of Populations, Table 2.4, via R's HardyWeinberg package; "
        "Mourant and others (1976), as given by Huttley and Wilson (2000), via R's hwde package.",
    )


def rutherford_geiger() -> Table:
    """Return Rutherford and Geiger's particle counts.

    Returns
    -------
    Table
        Columns: a number of ``particles``, and how many ``intervals`` had that number.
        ``np.repeat(table.particles, table.intervals)`` gives the single counts.
    """
    return read_table(
        "rutherford_geiger",
        description="Alpha particles from polonium, counted in 2,608 intervals of an eighth of a minute.",
        credit="Rutherford and Geiger (1910), Philosophical Magazine 20, 698-704; via R's VGAM package.",
    )


def student_sleep() -> Table:
    """Return Student's sleep data.

    Returns
    -------
    Table
        Columns: ``patient``, ``hyoscyamine`` and ``hyoscine`` (the laevo form of each).
    """
    return read_table(
        "student_sleep",
        description="Extra hours of sleep that ten patients had under each of two drugs, against no drug.",
        credit="Cushny and Peebles (1905), Journal of Physiology 32, 501-510; Student (1908), Biometrika"
        " 6, 1-25; via R's datasets package.",
    )


def weldon_dice() -> Table:
    """Return Weldon's dice.

    Returns
    -------
    Table
        Columns: a number of ``fives_or_sixes``, and how many ``throws`` gave that number.
    """
    return read_table(
        "weldon_dice",
        description="How many of twelve dice showed a five or a six, in 26,306 throws.",
        credit="W. F. R. Weldon (1894), in K. Pearson (1900), Philosophical Magazine 50, 157-175; via "
        "R's vcd package, with its pooled last cell split as Pearson gives it.",
    )
