# For custom actions that do not fit in a zip. See "Actions in a container image" in rejoinder's docs/guides/deploying.md.
#   rejoinder package ActionsImageFunction .aws-sam/image
#   docker build --provenance=false -f functions/actions/Dockerfile -t ADDRESS .aws-sam/image
FROM public.ecr.aws/lambda/python:3.13
COPY . ${LAMBDA_TASK_ROOT}
CMD ["app.handler"]
