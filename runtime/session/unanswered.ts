// What a model is told in place of the result of a call that has none.

export const DENIED = "the user denied this call, and it did not run";
export const NOT_RUN = "the run was stopped before this call ran";
export const UNKNOWN = "the run was cut short, so it is not known whether this call took effect; it was not repeated";
