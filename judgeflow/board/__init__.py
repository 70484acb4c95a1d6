"""Group, rank and match the claims of finished runs. (`judgeflow.claims` is the function.)"""
