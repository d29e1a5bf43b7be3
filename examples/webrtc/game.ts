// The rules and the messages, which the server and its clients share.
export const tickRate = 30;
const metresPerTick = 0.25;

// An input is a direction along one line: -1, 0 or 1.
export type Input = number;

// The client's newest inputs. It sends each several times, since the channel loses messages and does not repeat them.
export interface Inputs {
  first: number;
  inputs: Input[];
}

// Where the player is, after the input with the number ack.
export interface Snapshot {
  ack: number;
  x: number;
}

export function walk(x: number, input: Input): number {
  return x + Math.sign(input) * metresPerTick;
}

// A timer would drift, so each tick is due by the clock.
export function everyTick(step: () => void): void {
  const began = performance.now();
  let done = 0;
  const next = (): void => {
    step();
    done++;
    setTimeout(next, Math.max(began + (done * 1000) / tickRate - performance.now(), 0));
  };
  next();
}

export function report(metric: string, value: number): void {
  console.log(JSON.stringify({ metric, value }));
}
