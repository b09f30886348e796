// The files are compiled together, since reading their headers takes most of the time.
#include "bridge/algebra.cpp"
#include "bridge/arranging.cpp"
#include "bridge/elementwise.cpp"
#include "bridge/gateway.cpp"
#include "bridge/handles.cpp"
#include "bridge/snapshot.cpp"
#include "bridge/statistics.cpp"
