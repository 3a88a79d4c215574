$declarations

/** Puts this module's functions in the place of `Math`'s. The operator `**` stays the engine's. */
export declare function install(): void;
/** Gives `Math` back the functions that it had before `install`. */
export declare function uninstall(): void;
