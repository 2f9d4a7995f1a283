//! Points-to, access summaries and dependences.
