"""Every place in which a running assistant could have left a value, as text by the place's name."""

import json
import zlib
from collections import defaultdict
from pathlib import Path

import boto3
import psycopg
import pymongo
import redis


def in_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "models" not in path.parts)
    found = {}
    for path in files:
        # SQLite's side files come and go.
        try:
            found[path.name.removesuffix("-wal") + " " + str(path.relative_to(folder))] = path.read_bytes()
        except FileNotFoundError:
            continue
    return {name: content.decode("latin-1") for name, content in found.items()}


def in_postgresql(entry):
    login = {"host": entry["url"], "port": entry["port"], "user": entry["username"], "dbname": entry["db"]}
    with psycopg.connect(**login) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {f"store {it}": str(connection.execute(f"SELECT * FROM {it}").fetchall()) for (it,) in tables}


def in_table(client, name):
    bodies, plain = defaultdict(bytes), []
    for page in client.get_paginator("scan").paginate(TableName=name):
        for item in sorted(page["Items"], key=lambda it: it["sk"]["S"]):
            key = item["sk"]["S"]
            whole = key.rpartition("#")[0] if key.startswith("part#") else key
            bodies[item["pk"]["S"], whole] += item.pop("body", {}).get("B", b"")
            plain.append(json.dumps(item))
    return {"store": " ".join([*plain, *(zlib.decompress(it).decode() for it in bodies.values() if it)])}


def in_entry(entry, log):
    """All that a `tracker_store` holds, read past our own code as far as the store allows."""
    match entry["type"]:
        case "memory":
            tables = ("events", "rejoinder_heads", "rejoinder_values", "rejoinder_outbox")
            return str([log.database.run(f"SELECT * FROM {table}") for table in tables])
        case "sql":
            return str(in_files(Path(entry["db"]).parent))
        case "SQL":
            return str(in_postgresql(entry))
        case "dynamo":
            return str(in_table(boto3.client("dynamodb"), entry["table_name"]))
        case "mongod":
            with pymongo.MongoClient(entry["url"]) as client:
                database = client[entry["db"]]
                return str([list(database[name].find()) for name in database.list_collection_names()])
    with redis.Redis(entry["url"], entry["port"]) as client:
        readers = {b"string": client.get, b"hash": client.hgetall, b"stream": client.xrange}
        return str(
            [readers.get(client.type(key), str)(key) for key in client.keys(f"{entry['key_prefix']}:*")]
        )


def in_stack(stack):
    outputs, s3, sqs, scheduler = stack.outputs, *map(stack.client, ("s3", "sqs", "scheduler"))
    found = in_table(stack.client("dynamodb"), outputs["Table"])
    for it in s3.list_object_versions(Bucket=outputs["Bucket"]).get("Versions", []):
        if not it["Key"].startswith("models/"):
            stored = s3.get_object(Bucket=outputs["Bucket"], Key=it["Key"], VersionId=it["VersionId"])
            found[f"bucket {it['Key']} {it['VersionId']}"] = stored["Body"].read().decode("latin-1")
    for queue in ("JobQueue", "TimerQueue", "JobDeadQueue", "TimerDeadQueue", "RelayDeadQueue"):
        waiting = sqs.receive_message(QueueUrl=outputs[queue], MaxNumberOfMessages=10, VisibilityTimeout=0)
        found[f"queue {queue}"] = str(waiting.get("Messages"))
    found["schedules"] = str(
        [
            scheduler.get_schedule(Name=it["Name"], GroupName=it["GroupName"])
            for it in scheduler.list_schedules()["Schedules"]
        ]
    )
    return found | {"log": stack.log(), "bus": json.dumps(stack.bus_events())}
