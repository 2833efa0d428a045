export interface Gate {
  /** Stops here until the gate is opened. */
  pass(): Promise<void>;
  /** Resolves once something has stopped at the gate. */
  reached: Promise<void>;
  open(): void;
}

/** Forces the order of a race, with no sleeping. */
export function gate(): Gate {
  let [arrive, open] = [(): void => {}, (): void => {}];
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  function pass(): Promise<void> {
    arrive();
    return opened;
  }
  return { pass, reached, open };
}
