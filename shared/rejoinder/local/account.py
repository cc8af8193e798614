"""The made-up AWS account that holds everything on moto."""

ACCOUNT = "123456789012"
REGION = "us-east-1"
