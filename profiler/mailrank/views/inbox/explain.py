"""Why a message has its score."""

import time

import numpy as np

from mailrank.mail.standing import WRITTEN
from mailrank.model.behaviour import Behaviour
from mailrank.model.reasons import Reason
from mailrank.runtime.errors import MailrankError
from mailrank.scoring.reason_text import spell_out
from mailrank.scoring.scores import probability_of, ranker_in_use
from mailrank.scoring.snapshot import load_vectors
from mailrank.state.labels import WORD_FOR
from mailrank.state.lapses import find_lapse
from mailrank.state.lookup import find, short_id
from mailrank.state.profile import Profile
from mailrank.views.inbox.explanation import Explanation, Part, Said
from mailrank.views.inbox.listing import item_of, overruling, passing_over
from mailrank.views.inbox.reading import as_listed
from mailrank_learners.classifier.model import logit


def explain(profile: Profile, name: str) -> Explanation:
    with profile.store.read() as transaction:
        row = find(transaction, name)
        score, ranker = transaction.scores.get([row.id]).get(row.id), ranker_in_use(transaction)
        if row.roles & WRITTEN:
            raise MailrankError(f"{short_id(row.key)} is your own message, so it is not ranked.")
        if score is None or ranker is None:
            raise MailrankError(f"{short_id(row.key)} has no score yet. Run `mailrank sync`.")
        context = np.frombuffer(score.context, np.uint8)[None]
        vectors = load_vectors(transaction, np.array([row.id]))
        reasons = ranker.explain(context, vectors)
        texts, (listed,) = spell_out(transaction, [row.id] * len(reasons), reasons), as_listed(transaction, [row])
        spelled = {Part(text, reason.weight): reason for text, reason in zip(texts, reasons, strict=True)}
        is_listed = bool(transaction.queue.get([row.id]))
        # The stored score of settled mail may be an earlier network's.
        on_arrival = float(probability_of(ranker.log_odds(context, vectors))[0])
        if row.label is None and not is_listed:
            listed = listed._replace(rank=on_arrival)
        probability, lapse = on_arrival, find_lapse(transaction, row, score.thread)
        if lapse and lapse.time <= time.time() and is_listed:
            probability *= lapse.share
            weight = float(logit(probability) - logit(on_arrival))
            spelled[Part(lapse.reason, weight)] = Reason(lapse.reason, weight, is_plain=True)
        base, *parts = spelled
        parts.sort(key=lambda part: -abs(part.weight))
        behaviour = transaction.labels.inferred_of(row.id)
        return Explanation(
            item=item_of(listed, profile.settings.threshold),
            overruled_by=overruling(listed),
            passed_over=passing_over(listed),
            probability=probability,
            parts=[base, *parts],
            kinds={part: spelled[part].kind for part in parts},
            # That a labelled message is like itself is part of its score, but no reason to give.
            plain=[part for part in parts if spelled[part].is_plain and spelled[part].example != row.id],
            labels=[Said(WORD_FOR[said], channel, time) for said, channel, time in transaction.labels.history(row.key)],
            behaviour=None if behaviour is None else Behaviour(behaviour).name.lower(),
        )
