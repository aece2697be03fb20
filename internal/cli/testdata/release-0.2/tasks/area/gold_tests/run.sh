test "$(sh area.sh 3 4)" = 12
