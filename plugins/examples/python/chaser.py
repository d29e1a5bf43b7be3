"""A loadbot plugin. In a profile: behaviour: {command: [python3, chaser.py], name: chaser}"""

import logging
import random
from concurrent.futures import ThreadPoolExecutor

import grpc

import loadbot_plugin_pb2 as pb

RANGE = pb.Param(name="range", type=pb.Param.TYPE_NUMBER, default="15", min="1", description="fires within, in metres")
groups: dict[int, pb.PrepareRequest] = {}
bots: dict[int, random.Random] = {}


def describe(_request: pb.DescribeRequest, _context: object) -> pb.DescribeResponse:
    return pb.DescribeResponse(behaviours=[pb.Behaviour(name="chaser", description="hunts enemies", params=[RANGE])])


def prepare(request: pb.PrepareRequest, _context: object) -> pb.PrepareResponse:
    groups[request.group] = request
    return pb.PrepareResponse(refusal="" if "fire" in request.schema.buttons else "the game has no fire button")


def chase(question: pb.Question) -> pb.Plan:
    group, me = groups[question.group], question.view.me
    rng = bots[question.bot] = bots.get(question.bot) or random.Random(question.seed)
    step = pb.Step(ticks=rng.randint(15, 30))
    enemies = [e for e in question.view.others if e.kind == me.kind and e.alive and (e.team == 0 or e.team != me.team)]
    if enemies:
        enemy = rng.choice([e for e in enemies if e.visible] or enemies)
        step.move.x, step.move.y = enemy.position.x - me.position.x, enemy.position.y - me.position.y
        step.aim_target, step.aim_error = enemy.id, 2
        if enemy.visible and step.move.x**2 + step.move.y**2 < group.params["range"].number ** 2:
            step.buttons = 1 << list(group.schema.buttons).index("fire")
    return pb.Plan(bot=question.bot, steps=[step])


def plan(request: pb.PlanRequest, _context: object) -> pb.PlanResponse:
    plans = [chase(question) for question in request.questions]
    for bot in request.released:
        bots.pop(bot, None)
    return pb.PlanResponse(plans=plans)


if __name__ == "__main__":
    logging.basicConfig()  # without it, gRPC drops the traceback of an exception
    rpc = grpc.unary_unary_rpc_method_handler
    methods = {
        "Describe": rpc(describe, pb.DescribeRequest.FromString, pb.DescribeResponse.SerializeToString),
        "Prepare": rpc(prepare, pb.PrepareRequest.FromString, pb.PrepareResponse.SerializeToString),
        "Plan": rpc(plan, pb.PlanRequest.FromString, pb.PlanResponse.SerializeToString),
    }
    service = grpc.method_handlers_generic_handler("loadbot.plugin.v1.BehaviourService", methods)
    server = grpc.server(ThreadPoolExecutor(max_workers=1), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"1|1|tcp|127.0.0.1:{port}|grpc", flush=True)
    server.wait_for_termination()
