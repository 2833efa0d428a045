export interface Gate {
  /** Stops here until the gate is opened. */
  pass(): Promise<void>;
  /** Resolves once something has stopped at the gate. */
  reached: Promise<void>;
  open(): void;
}

/** Forces the order of a race, with no sleeping. */
export function gate(): Gate {
  const { promise: reached, resolve: arrive } = Promise.withResolvers<void>();
  const { promise: opened, resolve: open } = Promise.withResolvers<void>();
  function pass(): Promise<void> {
    arrive();
    return opened;
  }
  return { pass, reached, open };
}
