"""Driving episodes as a trainer would."""


def calls_of(task):
    return [(step.primitive_operation, step.arguments) for step in task.steps]


def graded(env, task, calls):
    episode = env.start(task.id)
    for call in calls:
        episode.call(*call)
    return episode.grade()


def codes(grade):
    return [reason.code for reason in grade.reasons]
