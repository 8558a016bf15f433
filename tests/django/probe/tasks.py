from django.tasks import task

ran = []


class Refused(Exception):
    pass


@task
def echo(*args, **kwargs):
    ran.append(args)
    return args, kwargs


@task(takes_context=True)
async def about(context):
    return [context.attempt, context.task_result.id, context.task_result.status]


@task
def refuse():
    raise Refused("no")


@task
async def unstorable():
    return object()
