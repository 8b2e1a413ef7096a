"""How well the network ranks the user's own mail."""

import numpy as np
import pandas as pd

from mailrank.mail.marks import Marks
from mailrank.model.evaluation import evaluate
from mailrank.runtime.progress import Progress, silent
from mailrank.scoring.snapshot import take_snapshot, training_mail
from mailrank.state.profile import Profile


def evaluation_report(profile: Profile, *, progress: Progress = silent) -> pd.DataFrame:
    with profile.store.read() as transaction:
        progress("Going through your mail", 0, 2)
        snapshot = take_snapshot(transaction)
        walked, vectors = training_mail(transaction, snapshot)
        important = np.isin(walked.ids, transaction.messages.ids_marked(Marks.IMPORTANT))
    progress("Replaying it", 1, 2)
    return evaluate(walked, vectors, important if important.any() else None, snapshot.bookmark.owner)
